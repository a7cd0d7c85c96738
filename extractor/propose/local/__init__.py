"""The recipe for a small model: code follows the conversation, and the model reads one sentence at a time."""
