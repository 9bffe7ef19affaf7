"""What a model holds, and why it chose an entity."""
