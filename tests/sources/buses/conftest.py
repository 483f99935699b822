from tests.sources.buses.servers import bus  # noqa: F401
