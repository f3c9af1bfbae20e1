"""From scored candidates to full lists."""
