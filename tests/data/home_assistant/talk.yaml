# The real integration, with which tests/peers/phone.py registers.
mobile_app:
