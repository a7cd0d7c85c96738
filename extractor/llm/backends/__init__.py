"""One back end for each way to reach a model outside this process. Each sends one request once."""
