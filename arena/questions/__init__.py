"""A question apart from its round: its thread, its price, finding it again, and taking it back."""
