from functools import cache

import pandas as pd
import pytest

from tests.experiments.comparison import run_experiment


@pytest.fixture(scope="session")
def trial_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.fixture(scope="session")
def load_trial(trial_directory):
    """Return a function that loads a quick trial's table. Each script runs once, with a shared cache."""
    run_once = cache(lambda name: run_experiment(name, "--quick", "--results", trial_directory))

    def load_table(name):
        run_once(name.partition(".")[0])
        return pd.read_parquet(trial_directory / f"{name}.parquet")

    return load_table
