using ShopApi.Data;

var builder = WebApplication.CreateBuilder(args);
builder.Logging.AddJsonConsole();
builder.Services.AddControllers();
builder.Services.AddSingleton<Store>();

var app = builder.Build();
app.MapControllers();
app.Run();
