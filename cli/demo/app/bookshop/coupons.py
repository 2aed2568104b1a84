COUPONS = "SPRING=10;STAFF=25"


def percent_off(code):
    """The coupon's discount in percent; 0 for an unknown coupon."""
    percents = dict(entry.split("=") for entry in COUPONS.split(";"))
    return percents.get(code, 0)
