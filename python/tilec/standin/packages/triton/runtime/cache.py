"""Libraries derive their own managers from these. tilec keeps compiled code itself, and calls none."""

from tilec.standin import VERSION

from .. import knobs


class CacheManager:
    def __init__(self, key: str, override: bool = False, dump: bool = False) -> None:
        self.key = key


class FileCacheManager(CacheManager):
    pass


def default_cache_dir() -> str:
    return str(knobs.cache.dir)


def triton_key() -> str:
    return f"{VERSION}-tilec"
