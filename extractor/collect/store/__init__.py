"""What is kept of the sources in the workspace's store: what is due to be read, and what was found."""
