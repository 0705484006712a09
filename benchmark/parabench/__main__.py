from parabench.cli import main

main()
