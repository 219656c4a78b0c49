"""What is known about a project beyond single sessions."""
