import asyncio
import json
import sys
import traceback


class OutOfStock(Exception):
    pass


def reserve():
    raise OutOfStock("none left\nof item 7")


def cause():
    try:
        reserve()
    except OutOfStock as error:
        raise RuntimeError("checkout failed") from error


def context():
    try:
        json.loads("{")
    except ValueError:
        return {}["fallback"]


def unraised_cause():
    raise RuntimeError("checkout failed") from KeyError("sku")


def generator():
    return sum(1 / count for count in [0])


def overflow():
    return overflow()


def syntax():
    compile("total = = 1", "rule", "exec")


async def pay():
    reserve()


async def pay_twice():
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(pay())
        tasks.create_task(pay())


async def pay_all():
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(pay_twice())


def group():
    asyncio.run(pay_all())


for crash in (cause, context, unraised_cause, generator, overflow, syntax, group):
    try:
        crash()
    except Exception:
        print("===", crash.__name__)
        traceback.print_exc(file=sys.stdout)
