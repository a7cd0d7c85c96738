"""A file for each provider, named as its models' prefix, with a `PROVIDER`. LiteLLM serves every other prefix.

`budget --check` imports the file for a price, so each imports its SDK only when a back end is opened.
"""
