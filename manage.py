#!/usr/bin/env python
from gateway.manage import main

if __name__ == "__main__":
    main()
