"""What was measured: typed records, and the store that keeps them."""
