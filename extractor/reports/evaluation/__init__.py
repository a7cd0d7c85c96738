"""Quality, measured on labelled conversations."""
