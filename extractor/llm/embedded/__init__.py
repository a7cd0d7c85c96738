"""The model that runs inside this process, and getting its weights onto this machine."""
