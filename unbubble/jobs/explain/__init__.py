"""Say why someone is in a list, or name the first thing that kept them out."""
