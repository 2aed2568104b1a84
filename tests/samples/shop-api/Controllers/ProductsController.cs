using Microsoft.AspNetCore.Mvc;
using ShopApi.Data;

namespace ShopApi.Controllers;

[ApiController]
[Route("products")]
public class ProductsController(Store store) : ControllerBase
{
    [HttpGet("search")]
    public IActionResult Search(string text)
    {
        var matches = store.Products
            .Where(product => product.Name.Contains(text, StringComparison.OrdinalIgnoreCase))
            .OrderBy(product => product.Price)
            .ToList();
        return Ok(new { count = matches.Count, cheapest = matches.First().Name });
    }

    [HttpGet("{id}/rating")]
    public IActionResult Rating(int id)
    {
        var product = store.Products.SingleOrDefault(product => product.Id == id);
        if (product is null)
        {
            return NotFound();
        }
        var average = (decimal)product.Stars.Sum() / product.Stars.Length;
        return Ok(new { reviews = product.Stars.Length, average });
    }
}
