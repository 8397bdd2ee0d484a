"""A script that serves one GGUF file on a loopback port, prints the address, and exits when its input closes.

This is the only code that uses xllamacpp. It runs in its own process so that a crash does not take down the site.
"""

import os
import sys

CONTEXT_TOKENS = 8192


def main() -> None:
    os.environ["OMP_WAIT_POLICY"] = "passive"  # spinning threads slow models that share cores thirtyfold
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = sys.argv[1]
    params.api_keys = [sys.stdin.readline().strip()]
    params.n_ctx = CONTEXT_TOKENS
    params.cache_ram_mib = 0
    params.verbosity = 1
    params.ui = False
    cores = os.cpu_count() or 2
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores if cores <= 4 else cores // 2
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)  # the server's threads would hold up an orderly exit


if __name__ == "__main__":
    main()
