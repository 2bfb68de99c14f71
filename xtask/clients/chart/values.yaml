image: shop:1
banner: ""
