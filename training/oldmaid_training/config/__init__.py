"""What commands and runs are set by."""
