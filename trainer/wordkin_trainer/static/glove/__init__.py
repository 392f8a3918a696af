"""GloVe (Pennington et al. 2014): weighted least squares on the logarithms of co-occurrence counts."""
