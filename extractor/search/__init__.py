"""The word index and the embeddings over facts."""
