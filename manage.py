#!/usr/bin/env python
from migrations_app.__main__ import main

if __name__ == "__main__":
    main()
