"""The script that AppTest runs in place of app.py, which would start a server."""

from app import main

main()
