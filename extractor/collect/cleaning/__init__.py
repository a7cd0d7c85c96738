"""What happens to text before it is stored: controls and secrets go, and pasted logs are shortened."""
