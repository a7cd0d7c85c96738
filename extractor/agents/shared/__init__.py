"""What agents are built from. Nothing in here is an agent."""
