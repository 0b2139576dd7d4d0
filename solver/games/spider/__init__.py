"""Spider, Spiderette and Simple Simon."""
