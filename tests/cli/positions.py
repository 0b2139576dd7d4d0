"""Spider endgames in `--deal` format."""

_EMPTY_COLUMNS = "".join(f"{number}:\n" for number in range(3, 11))
TOO_FEW_TO_DEAL = f"1: KS QS JS\n2:\n{_EMPTY_COLUMNS}stock: TS 9S 8S 7S 6S 5S 4S 3S 2S AS"
TWO_MOVES = f"1: KH QH JH TH 9H 8H 7H 6H 5H 4H 3H\n2: <AH> 2H\n{_EMPTY_COLUMNS}"
