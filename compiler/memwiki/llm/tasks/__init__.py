"""What the model is asked, and how much of each answer is kept."""
