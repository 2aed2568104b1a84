from bookshop.errors import NotFound

BOOKS = {
    "101": {"title": "Tides of Glass", "price": 20.0, "stars": [5, 4, 4]},
    "102": {"title": "A Field Guide to Moss", "price": 32.0, "stars": []},
}


def find(isbn):
    if isbn not in BOOKS:
        raise NotFound(f"no book has the ISBN {isbn}")
    return BOOKS[isbn]


def best_match(words):
    matches = [book for book in BOOKS.values() if words.lower() in book["title"].lower()]
    matches.sort(key=lambda book: len(book["title"]))
    return {"title": matches[0]["title"]}


def rating(isbn):
    stars = find(isbn)["stars"]
    return {"reviews": len(stars), "average": round(sum(stars) / len(stars), 1)}
