"""Win rates with confidence intervals, paired comparisons and plots, computed from result rows."""
