from opensolve.cli import main

main(prog_name="opensolve")
