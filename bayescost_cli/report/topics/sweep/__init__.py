"""What other values of a param would change, and what each way to decide would then cost."""
