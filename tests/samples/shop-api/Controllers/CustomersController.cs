using Microsoft.AspNetCore.Mvc;
using ShopApi.Data;

namespace ShopApi.Controllers;

[ApiController]
[Route("customers")]
public class CustomersController(Store store) : ControllerBase
{
    [HttpGet("{id}")]
    public async Task<IActionResult> ProfileAsync(int id)
    {
        var customer = await store.FindCustomerAsync(id);
        if (customer is null)
        {
            return NotFound();
        }
        return Ok(new { name = customer.Name, city = customer.Address.City });
    }
}
