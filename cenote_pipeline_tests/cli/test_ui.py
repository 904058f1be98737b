import socket
import sys
from urllib.request import urlopen

from cenote_pipeline.defs.home import dagster_home
from cenote_pipeline_tests.cli.dagster_ui import serving
from cenote_pipeline_tests.sites import ROOT


def test_dagster_dev_loads_the_workspace(site):
    environment = site.environment | {"DAGSTER_HOME": str(dagster_home(site.lake))}
    with serving([sys.executable, "-m", "dagster", "dev"], cwd=ROOT, env=environment) as dev:
        answer = urlopen(f"{dev.address}/graphql?query={{assetNodes{{assetKey{{path}}}}}}").read()
    assert b"chunk_statistics" in answer


def test_a_port_that_is_taken_is_wrong_usage(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = site.cli("ui", "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "--port" in done.stderr
