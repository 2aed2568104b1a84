from bookshop.catalog import find
from bookshop.coupons import percent_off


def quote(isbn, coupon):
    discount = percent_off(coupon)
    return {"total": find(isbn)["price"] * (100 - discount) / 100}
