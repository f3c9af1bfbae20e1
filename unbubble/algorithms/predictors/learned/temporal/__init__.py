"""What `learned` adds when links have times."""
