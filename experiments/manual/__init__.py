"""Scripts that update the manual's figures and screenshots."""
