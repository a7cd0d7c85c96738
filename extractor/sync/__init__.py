"""`extractor sync`: moving the store out of the shared folder, git, and what is known of the other machines."""
