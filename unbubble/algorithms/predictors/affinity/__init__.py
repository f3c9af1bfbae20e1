"""Evidence beside the links: signals between people, and what people are members of."""
