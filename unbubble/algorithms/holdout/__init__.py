"""Hide links, and learn from what a method makes of them."""
