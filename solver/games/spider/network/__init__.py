"""The expert's value network and its input features."""
