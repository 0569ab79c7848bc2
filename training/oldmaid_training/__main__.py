from oldmaid_training.cli import main

main()
