"""What a refresh reads and writes: one person's request, surroundings and list."""
