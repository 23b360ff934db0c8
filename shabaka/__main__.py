from shabaka.cli import main

main()
