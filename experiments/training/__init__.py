"""The scripts that train and tune the weights that the package ships."""
