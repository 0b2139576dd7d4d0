"""The game-independent interactive coach, which prompts for each revealed card."""
