"""The works that a methods paragraph may cite, by how it cites them."""

import re

_WORKS = {
    "Benjamini & Hochberg, 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society, Series B, 57(1), 289-300.",
    "Benjamini & Yekutieli, 2001": "Benjamini, Y., & Yekutieli, D. (2001). The control of the "
    "false discovery rate in multiple testing under dependency. The Annals of Statistics, 29(4), "
    "1165-1188.",
    "Epskamp, Borsboom, & Fried, 2018": "Epskamp, S., Borsboom, D., & Fried, E. I. (2018). "
    "Estimating psychological networks and their accuracy: A tutorial paper. Behavior Research "
    "Methods, 50(1), 195-212.",
    "Epskamp, Waldorp, et al., 2018": "Epskamp, S., Waldorp, L. J., Mõttus, R., & Borsboom, D. "
    "(2018). The Gaussian graphical model in cross-sectional and time-series data. Multivariate "
    "Behavioral Research, 53(4), 453-480.",
    "Foygel & Drton, 2010": "Foygel, R., & Drton, M. (2010). Extended Bayesian information "
    "criteria for Gaussian graphical models. Advances in Neural Information Processing Systems, "
    "23, 604-612.",
    "Friedman et al., 2008": "Friedman, J., Hastie, T., & Tibshirani, R. (2008). Sparse inverse "
    "covariance estimation with the graphical lasso. Biostatistics, 9(3), 432-441.",
    "Haslbeck & Waldorp, 2020": "Haslbeck, J. M. B., & Waldorp, L. J. (2020). mgm: Estimating "
    "time-varying mixed graphical models in high-dimensional data. Journal of Statistical "
    "Software, 93(8), 1-46.",
    "Hochberg, 1988": "Hochberg, Y. (1988). A sharper Bonferroni procedure for multiple tests of "
    "significance. Biometrika, 75(4), 800-802.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65-70.",
    "Hommel, 1988": "Hommel, G. (1988). A stagewise rejective multiple test procedure based on a "
    "modified Bonferroni test. Biometrika, 75(2), 383-386.",
    "Jones et al., 2021": "Jones, P. J., Ma, R., & McNally, R. J. (2021). Bridge centrality: A "
    "network approach to understanding comorbidity. Multivariate Behavioral Research, 56(2), "
    "353-367.",
    "Marsman et al., 2025": "Marsman, M., Waldorp, L. J., Sekulovski, N., & Haslbeck, J. M. B. "
    "(2025). Bayes factor tests for group differences in ordinal and binary graphical models. "
    "Psychometrika, 90(5), 1809-1842.",
    "Moewes & Kruse, 2013": "Moewes, C., & Kruse, R. (2013). The effects of edge weights on "
    "correlating dynamical networks: Comparing unweighted and weighted brain graphs of nervus "
    "opticus patients. In Proceedings of the 5th International Joint Conference on Computational "
    "Intelligence (pp. 279-284). SCITEPRESS.",
    "Montez et al., 2006": "Montez, T., Linkenkaer-Hansen, K., van Dijk, B. W., & Stam, C. J. "
    "(2006). Synchronization likelihood with explicit time-frequency priors. NeuroImage, 33(4), "
    "1117-1125.",
    "Nickell, 1981": "Nickell, S. (1981). Biases in dynamic models with fixed effects. "
    "Econometrica, 49(6), 1417-1426.",
    "Ren et al., 2015": "Ren, Z., Sun, T., Zhang, C., & Zhou, H. (2015). Asymptotic normality and "
    "optimalities in estimation of large Gaussian graphical models. The Annals of Statistics, "
    "43(3), 991-1026.",
    "Simes, 1986": "Simes, R. J. (1986). An improved Bonferroni procedure for multiple tests of "
    "significance. Biometrika, 73(3), 751-754.",
    "Strimmer, 2008": "Strimmer, K. (2008). A unified approach to false discovery rate "
    "estimation. BMC Bioinformatics, 9, 303.",
    "van Borkulo et al., 2014": "van Borkulo, C. D., Borsboom, D., Epskamp, S., Blanken, T. F., "
    "Boschloo, L., Schoevers, R. A., & Waldorp, L. J. (2014). A new method for constructing "
    "networks from binary data. Scientific Reports, 4, 5918.",
    "van Borkulo et al., 2023": "van Borkulo, C. D., van Bork, R., Boschloo, L., Kossakowski, "
    "J. J., Tio, P., Schoevers, R. A., Borsboom, D., & Waldorp, L. J. (2023). Comparing network "
    "structures on three aspects: A permutation test. Psychological Methods, 28(6), 1273-1285.",
    "Westfall & Young, 1993": "Westfall, P. H., & Young, S. S. (1993). Resampling-based multiple "
    "testing: Examples and methods for p-value adjustment. Wiley.",
    "Zou, 2007": "Zou, G. Y. (2007). Toward using confidence intervals to compare correlations. "
    "Psychological Methods, 12(4), 399-413.",
}


def cited_in(paragraph: str) -> list[str]:
    return [
        work
        for citation, work in _WORKS.items()
        if re.search(rf"(\(|; ){re.escape(citation)}[);]", paragraph)
    ]
