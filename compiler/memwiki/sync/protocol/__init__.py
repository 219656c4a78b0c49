"""The bucket's records, and this machine's replica of them."""
