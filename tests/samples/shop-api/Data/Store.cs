namespace ShopApi.Data;

public record Product(int Id, string Name, decimal Price, int[] Stars);

public record Address(string City);

public record Customer(int Id, string Name, Address Address);

public class Store
{
    private readonly List<Customer> _customers =
    [
        new(1, "Corner Cafe", new Address("Bergen")),
        new(2, "Market Stall", null),
    ];

    public IReadOnlyList<Product> Products { get; } =
    [
        new(1, "Steel kettle", 39m, [5, 4]),
        new(2, "Glass kettle", 29m, []),
    ];

    public async Task<Customer> FindCustomerAsync(int id)
    {
        await Task.Yield();
        return _customers.Find(customer => customer.Id == id);
    }
}
